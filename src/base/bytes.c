/* Growing and freeing buffers through the host's allocator. */
#include "base/bytes.h"

TtlStatus buffer_grow(Buffer *buffer, const TtlHost *host, size_t extra) {
  size_t capacity = buffer->size + extra + buffer->capacity / 2 + 64;
  uint8_t *data = host->resize(buffer->data, capacity);
  if (!data) return TTL_NO_MEMORY;
  buffer->data = data;
  buffer->capacity = capacity;
  return TTL_OK;
}

TtlStatus buffer_append(Buffer *buffer, const TtlHost *host, const void *bytes, size_t size) {
  if (!size) return TTL_OK;
  TRY(buffer_reserve(buffer, host, size));
  memcpy(buffer->data + buffer->size, bytes, size);
  buffer->size += size;
  return TTL_OK;
}

void buffer_free(Buffer *buffer, const TtlHost *host) {
  host->release(buffer->data);
  *buffer = (Buffer){0};
}

void *allocate_zeroed(const TtlHost *host, size_t size) {
  void *block = host->resize(NULL, size);
  return block ? memset(block, 0, size) : NULL;
}
