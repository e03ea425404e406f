/* Editing the list of runs in memory, and writing and parsing its row. */
#include "lsm/manifest.h"

/* Far beyond any real total, and far enough from overflow that damaged ones can be added up. */
#define MAX_RUN_TOTAL (INT64_C(1) << 46)
#define MAX_RUN_BYTES ((MAX_HEIGHT + 12) * MAX_VARINT_BYTES)

size_t manifest_count_inputs(const Manifest *manifest, size_t index) {
  size_t end = index + 1;
  while (end < manifest_count(manifest) && manifest_run(manifest, end)->role == RUN_INPUT) end++;
  return end - index - 1;
}

TtlStatus manifest_set_boundary(Manifest *manifest, const Storage *storage, size_t index,
                                Slice boundary) {
  Buffer copy = {0};
  Run *output = manifest_run(manifest, index);
  if (boundary.size) TRY(buffer_set(&copy, storage->host, boundary));
  storage->host->release((void *)output->boundary.bytes);
  for (size_t i = 0, inputs = manifest_count_inputs(manifest, index); i <= inputs; i++)
    output[i].boundary = buffer_slice(&copy);
  return TTL_OK;
}

void manifest_remove(Manifest *manifest, const Storage *storage, size_t first, size_t count) {
  TTL_ASSERT(first + count <= manifest_count(manifest));
  if (!count) return;
  Run *runs = manifest_run(manifest, first);
  for (size_t i = 0; i < count; i++) {
    run_forget_root(&runs[i]);
    if (runs[i].role == RUN_OUTPUT) storage->host->release((void *)runs[i].boundary.bytes);
  }
  manifest->runs.size -= count * sizeof(Run);
  memmove(runs, runs + count, manifest->runs.size - first * sizeof(Run));
}

void manifest_free(Manifest *manifest, const Storage *storage) {
  manifest_remove(manifest, storage, 0, manifest_count(manifest));
  buffer_free(&manifest->runs, storage->host);
  *manifest = (Manifest){0};
}

static bool place_is_taken(const Manifest *manifest, int64_t place) {
  for (size_t i = 0; i < manifest_count(manifest); i++) {
    if (manifest_run(manifest, i)->place == place) return true;
  }
  return false;
}

TtlStatus manifest_insert(Manifest *manifest, Storage *storage, size_t index) {
  TTL_ASSERT(index <= manifest_count(manifest));
  int64_t place = 0;
  while (place_is_taken(manifest, place)) place++;
  if (place == MAX_RUNS) return rows_damaged(storage->rows, "there are too many runs");
  TRY(buffer_reserve(&manifest->runs, storage->host, sizeof(Run)));
  Run *run = manifest_run(manifest, index);
  memmove(run + 1, run, manifest->runs.size - index * sizeof(Run));
  manifest->runs.size += sizeof(Run);
  *run = (Run){.serial = ++manifest->last_serial, .place = place};
  return TTL_OK;
}

static uint8_t *run_put(uint8_t *out, const Run *run) {
  int64_t counts[] = {run->serial,  run->place, run->tier,  run->role,
                      run->entries, run->bytes, run->height};
  for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
    out = put_varint(out, (uint64_t)counts[i]);
  for (int64_t level = 0; level < run->height; level++)
    out = put_varint(out, (uint64_t)run->blocks[level]);
  out = put_signed(out, run->weight);
  if (run->role == RUN_OUTPUT) return put_slice(put_varint(out, run->boundary.size), run->boundary);
  if (run->role == RUN_IDLE) return out;
  return put_signed(put_varint(out, (uint64_t)run->first_block), run->merged_weight);
}

static int64_t get_weight(Reader *reader, const Run *run) {
  int64_t weight = get_signed(reader);
  reader->failed |= weight < -run->entries || weight > run->entries;
  return weight;
}

/* An output's boundary is left for the caller to read. */
static Run run_from(Reader *reader) {
  Run run = {.serial = get_bounded(reader, MAX_RUN_TOTAL)};
  run.place = get_bounded(reader, MAX_RUNS - 1);
  run.tier = get_bounded(reader, MAX_RUNS);
  run.role = (RunRole)get_bounded(reader, RUN_INPUT);
  run.entries = get_bounded(reader, MAX_RUN_TOTAL);
  run.bytes = get_bounded(reader, MAX_RUN_TOTAL);
  run.height = get_bounded(reader, MAX_HEIGHT);
  for (int64_t level = 0; level < run.height; level++) {
    run.blocks[level] = get_bounded(reader, MAX_BLOCKS);
    reader->failed |= !run.blocks[level];
  }
  run.blocks[run.height] = run.height > 0;
  run.weight = get_weight(reader, &run);
  if (run.role != RUN_INPUT) return run;
  run.first_block = get_bounded(reader, run.blocks[0]);
  run.merged_weight = get_weight(reader, &run);
  return run;
}

TtlStatus manifest_write(Manifest *manifest, Storage *storage) {
  size_t room = sizeof(Secret) + 4 * MAX_VARINT_BYTES;
  for (size_t i = 0; i < manifest_count(manifest); i++)
    room += MAX_RUN_BYTES + manifest_run(manifest, i)->boundary.size;
  uint8_t *body = storage->host->resize(NULL, room);
  if (!body) return TTL_NO_MEMORY;
  /* Two histories can lead to runs of the same sizes, which a cache must still tell apart. */
  storage->host->randomize(body, 8);
  uint8_t *out = put_slice(body + 8, (Slice){storage->secret.bytes, sizeof(Secret)});
  out = put_varint(put_varint(out, (uint64_t)manifest->flushes), (uint64_t)manifest->last_serial);
  out = put_varint(out, (uint64_t)manifest->log_start);
  for (size_t i = 0; i < manifest_count(manifest); i++)
    out = run_put(out, manifest_run(manifest, i));
  TtlStatus status =
      rows_put(storage->rows, ROW_MANIFEST, slice_between(body, out), &manifest->sum);
  storage->host->release(body);
  return status;
}

typedef struct {
  Manifest *manifest;
  Storage *storage;
} ManifestRead;

static TtlStatus parse_run(const ManifestRead *read, Reader *reader) {
  Manifest *manifest = read->manifest;
  size_t count = manifest_count(manifest);
  const Run *before = count ? manifest_run(manifest, count - 1) : &(Run){0};
  Run run = run_from(reader);
  reader->failed |= place_is_taken(manifest, run.place) || run.serial > manifest->last_serial ||
                    (run.role == RUN_INPUT && before->role == RUN_IDLE);
  if (run.role == RUN_INPUT) run.boundary = before->boundary;
  Slice boundary = run.role == RUN_OUTPUT ? get_slice(reader) : (Slice){0};
  TRY(buffer_append(&manifest->runs, read->storage->host, &run, sizeof run));
  return boundary.size ? manifest_set_boundary(manifest, read->storage, count, boundary) : TTL_OK;
}

static TtlStatus parse_manifest(void *state, const TtlRow *row) {
  const ManifestRead *read = state;
  Manifest *manifest = read->manifest;
  Reader reader = reader_of(row->body, row->size);
  get_fixed(&reader);
  const uint8_t *secret = get_bytes(&reader, sizeof(Secret));
  manifest->flushes = get_bounded(&reader, MAX_RUN_TOTAL);
  manifest->last_serial = get_bounded(&reader, MAX_RUN_TOTAL);
  manifest->log_start = get_bounded(&reader, MAX_RUN_TOTAL);
  while (!reader.failed && !reader_done(&reader)) TRY(parse_run(read, &reader));
  if (reader.failed || !secret)
    return rows_damaged(read->storage->rows, "the manifest is malformed");
  memcpy(&read->storage->secret, secret, sizeof(Secret));
  manifest->sum = row->sum;
  return TTL_OK;
}

TtlStatus manifest_read(Manifest *manifest, Storage *storage) {
  manifest_remove(manifest, storage, 0, manifest_count(manifest));
  manifest->sum = 0;
  ManifestRead read = {manifest, storage};
  TtlStatus status = rows_read_one(storage->rows, ROW_MANIFEST, parse_manifest, &read);
  if (status) manifest_free(manifest, storage);
  return status;
}
