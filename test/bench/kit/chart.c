#include "chart.h"

#include <math.h>

// These are in pixels. A bar of REACH stands for a factor of ten.
enum { MARGIN = 16, LABELS = 230, PANEL = 170, REACH = 62, TOP = 92, LINE = 24, BAR = 14 };

#define CENTRED "text-anchor='middle'"
#define AHEAD "#2470b3"
#define BEHIND "#d9822b"

static void draw_text(FILE *svg, int x, int y, const char *attributes, const char *text) {
  fprintf(svg, "<text x='%d' y='%d' %s>", x, y, attributes);
  for (; *text; text++) {
    if (*text == '<' || *text == '&')
      fprintf(svg, "&#%d;", *text);
    else if (*text != '`')
      fputc(*text, svg);
  }
  fputs("</text>\n", svg);
}

// A bar beyond a factor of ten ends in a point, and does not squash the others.
static void draw_bar(FILE *svg, Cell cell, int axis, int y) {
  double power = log10(cell_ratio(cell));
  int direction = power >= 0 ? 1 : -1, tip = fabs(power) > 1 ? direction * BAR / 2 : 0;
  fprintf(svg, "<path d='M%d %dh%.1fl%d %dl%d %dH%dz' fill='%s'/>\n", axis, y - BAR + 3,
          direction * REACH * fmin(fabs(power), 1), tip, BAR / 2, -tip, BAR / 2, axis,
          direction > 0 ? AHEAD : BEHIND);
  draw_text(svg, axis - 5 * direction, y, direction > 0 ? "text-anchor='end'" : "",
            ratio_text(cell).text);
}

void chart_draw(const Table *table, FILE *svg) {
  int rows = (int)table->row_count, columns = (int)table->column_count;
  int width = LABELS + columns * PANEL + MARGIN, height = TOP + rows * LINE + MARGIN;
  fprintf(svg,
          "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d'"
          " font-family='Helvetica, Arial, sans-serif' font-size='12' fill='#1f2328'>\n"
          "<rect width='100%%' height='100%%' fill='white'/>\n",
          width, height, width, height);
  draw_text(svg, MARGIN, 30, "font-size='17' font-weight='bold'",
            "A store beside a tuned plain table");
  draw_text(
      svg, MARGIN, 50, "fill='#656d76'",
      "The table's figure over ttlstore's, on a logarithmic scale. Bars to the left are losses.");
  for (int row = 0; row < rows; row++)
    draw_text(svg, MARGIN, TOP + (row + 1) * LINE - 6, "", table->rows[row].text);

  for (int column = 0; column < columns; column++) {
    int axis = LABELS + column * PANEL + PANEL / 2;
    draw_text(svg, axis, TOP - 8, CENTRED " font-weight='bold'", table->columns[column].text);
    fprintf(svg, "<path d='M%d %dv%d' stroke='#656d76'/>\n", axis, TOP, rows * LINE);
    for (int row = 0; row < rows; row++)
      if (table->cells[row][column].unit)
        draw_bar(svg, table->cells[row][column], axis, TOP + (row + 1) * LINE - 6);
  }
  fputs("</svg>\n", svg);
}
