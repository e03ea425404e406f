#include "chart.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

// In pixels.
enum { WIDTH = 880, MARGIN = 20, PLOT_LEFT = 410, PLOT_RIGHT = 790, TOP = 76, LINE = 22, BAR = 14 };

// A ratio beyond 100x gets a pointed bar that runs off the axis, and does not squash the others.
enum { HIGHEST_POWER = 2 };

#define INK "#1f2328"
#define MUTED "#656d76"
#define GRID "#e1e4e8"
#define AHEAD "#2470b3"
#define BEHIND "#d9822b"

// The powers of ten at the two ends of the axis.
typedef struct {
  int low, high;
} Axis;

static Axis axis_for(const Bar *bars, size_t count) {
  Axis axis = {0, 1};
  for (size_t i = 0; i < count; i++) {
    axis.low = (int)fmin(axis.low, floor(log10(bars[i].ratio)));
    axis.high = (int)fmax(axis.high, ceil(log10(bars[i].ratio)));
  }
  if (axis.high > HIGHEST_POWER) axis.high = HIGHEST_POWER;
  return axis;
}

static double x_of(Axis axis, double ratio) {
  return PLOT_LEFT + (log10(ratio) - axis.low) / (axis.high - axis.low) * (PLOT_RIGHT - PLOT_LEFT);
}

static void draw_text(FILE *svg, double x, int y, const char *attributes, const char *text) {
  fprintf(svg, "<text x='%.1f' y='%d' %s>", x, y, attributes);
  for (; *text; text++) {
    if (*text == '<' || *text == '&')
      fprintf(svg, "&#%d;", *text);
    else if (*text != '`')
      fputc(*text, svg);
  }
  fputs("</text>\n", svg);
}

static void draw_axis(FILE *svg, Axis axis, int bottom) {
  for (int power = axis.low; power <= axis.high; power++) {
    double ratio = pow(10, power), x = x_of(axis, ratio);
    fprintf(svg, "<path d='M%.1f %dV%d' stroke='%s'/>\n", x, TOP, bottom, power ? GRID : MUTED);
    draw_text(svg, x, bottom + 16, "text-anchor='middle' fill='" MUTED "'", multiple(ratio).text);
  }
}

static void draw_bar(FILE *svg, Axis axis, const Bar *bar, int y) {
  double level = x_of(axis, 1), end = x_of(axis, bar->ratio);
  int tip = end > PLOT_RIGHT + 1 ? BAR : 0;
  end = fmin(end, PLOT_RIGHT);
  draw_text(svg, MARGIN + 12, y, "", bar->label.text);
  fprintf(svg, "<path d='M%.1f %dH%.1fl%d %dl%d %dH%.1fz' fill='%s'/>\n", level, y - BAR + 3, end,
          tip, BAR / 2, -tip, BAR / 2, level, bar->ratio >= 1 ? AHEAD : BEHIND);
  draw_text(svg, fmax(level, end) + tip + 6, y, "", multiple(bar->ratio).text);
}

static bool same_peer(const Bar *a, const Bar *b) {
  return strcmp(a->peer.text, b->peer.text) == 0;
}

static bool is_first_of_peer(const Bar *bars, size_t index) {
  for (size_t i = 0; i < index; i++)
    if (same_peer(&bars[i], &bars[index])) return false;
  return true;
}

void chart_draw(FILE *svg, const Bar *bars, size_t count) {
  Axis axis = axis_for(bars, count);
  int bottom = TOP + LINE / 2;
  for (size_t i = 0; i < count; i++) bottom += is_first_of_peer(bars, i) ? 2 * LINE : LINE;

  fprintf(svg,
          "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d'"
          " font-family='Helvetica, Arial, sans-serif' font-size='13' fill='" INK "'>\n"
          "<rect width='100%%' height='100%%' fill='white'/>\n",
          WIDTH, bottom + 36, WIDTH, bottom + 36);
  draw_text(svg, MARGIN, 34, "font-size='18' font-weight='bold'", "How many times faster?");
  draw_text(svg, MARGIN, 56, "fill='" MUTED "'",
            "The peer's time over ttlstore's, on a logarithmic scale. Left of 1x the peer wins.");
  draw_axis(svg, axis, bottom);

  int y = TOP;
  for (size_t first = 0; first < count; first++) {
    if (!is_first_of_peer(bars, first)) continue;
    draw_text(svg, MARGIN, y += LINE, "font-weight='bold'",
              text_of("Peer: %s", bars[first].peer.text).text);
    for (size_t i = first; i < count; i++)
      if (same_peer(&bars[i], &bars[first])) draw_bar(svg, axis, &bars[i], y += LINE);
  }
  fputs("</svg>\n", svg);
}
