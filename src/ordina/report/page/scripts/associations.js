// Axes by metadata: the heatmap, and the cell that is chosen in it.

const CELL_HEIGHT = 32;
const CELL_WIDTH = 42;

/** A paired test can be sure of a link that is a tiny share of the axis. */
const shareText = (r2) => r2.toFixed(2).replace("0.00", "<0.01");

class Associations {
  constructor() {
    const { axes, columns } = DATA.grid;
    this.axis = byId("detail-axis");
    this.column = byId("detail-column");
    this.names = columns.map((column) => DATA.columns[column].name);
    offer(
      this.axis,
      axes.map((axis, i) => [i, DATA.axes[axis]]),
    );
    offer(
      this.column,
      this.names.map((name, i) => [i, shortened(name, 40)]),
    );
    this.figures = [
      new Figure("associations", (width) => this.heatmap(width)),
      new Figure("detail", (width) => this.detail(width)),
    ];
    if (DATA.features) {
      this.figures.push(new Figure("drivers", (width) => driversFigure(axes[this.cell.x], width)));
    }
    this.axis.oninput = this.column.oninput = () => this.draw();
  }

  get cell() {
    return { x: Number(this.axis.value), y: Number(this.column.value) };
  }

  /** Without an axis, the one that the column tracks best; without a column, the leading one. */
  show(axis, column) {
    const { axes, columns, r2 } = DATA.grid;
    const y = Math.max(columns.indexOf(column), 0);
    const x = axes.includes(axis) ? axes.indexOf(axis) : r2[y].indexOf(extent(r2[y])[1]);
    return this.choose({ x: Math.max(x, 0), y });
  }

  choose({ x, y }) {
    [this.axis.value, this.column.value] = [x, y];
    return this.draw();
  }

  draw() {
    return Promise.all(this.figures.map((figure) => figure.draw()));
  }

  test({ x, y }) {
    const [r2, q] = [DATA.grid.r2[y][x], DATA.grid.q[y][x]];
    return Number.isNaN(q)
      ? [["test", "none"]]
      : [
          ["R²", shareText(r2)],
          ["q", q < 1e-16 ? "< 1e-16" : q < 1e-3 ? q.toExponential(1) : rounded(q, 2)],
        ];
  }

  heatmap(room) {
    const { axes, r2, significant } = DATA.grid;
    const { x, y } = this.cell;
    const nameWidth = room < NARROW ? 14 : 32;
    const beside = 100 + 7 * Math.min(extent(this.names.map((name) => name.length))[1], nameWidth);
    const width = clamp(room, beside + CELL_WIDTH * axes.length, beside + 200 * axes.length);
    const annotations = r2.flatMap((row, y) =>
      upTo(row.length)
        .filter((x) => significant[y][x])
        .map((x) => {
          const font = { size: 12, color: row[x] > 0.55 ? "white" : PALETTE.ink };
          return { x, y, text: inert(shareText(row[x])), font, showarrow: false };
        }),
    );
    const cells = {
      type: "heatmap",
      z: r2.map((row) => [...row]),
      zmin: 0,
      zmax: 1,
      xgap: 2,
      ygap: 2,
      colorscale: colorScale(PALETTE.heat),
      colorbar: colorBar("", { tickvals: [0, 1], ticktext: ["0", "R² = 1"], ypad: 6 }),
    };
    const outline = {
      type: "rect",
      x0: x - 0.5,
      x1: x + 0.5,
      y0: y - 0.5,
      y1: y + 0.5,
      line: { color: PALETTE.categories[1], width: 2.5 },
    };
    return {
      data: [cells],
      layout: {
        width,
        height: 40 + CELL_HEIGHT * Math.max(r2.length, 2),
        margin: { l: 10, r: 10, t: 28, b: 6 },
        xaxis: namedAxis(pick(DATA.axes, axes), 12, {
          side: "top",
          tickangle: 0,
          range: [-0.53, axes.length - 0.47],
        }),
        yaxis: namedAxis(this.names, nameWidth, { range: [r2.length - 0.45, -0.55] }),
        annotations,
        shapes: [outline],
      },
      hover: (cell) => [`${DATA.axes[axes[cell.x]]} by ${this.names[cell.y]}`, ...this.test(cell)],
      click: (cell) => this.choose(cell),
    };
  }

  detail(width) {
    const { x, y } = this.cell;
    const [axis, color] = [DATA.grid.axes[x], DATA.columns[DATA.grid.columns[y]]];
    const figure = scoresFigure({ axes: [axis], color, isSmall: true }, width, 350);
    const test = this.test(this.cell)
      .map((row) => row.join(" "))
      .join(", ");
    return {
      ...figure,
      caption: `${DATA.axes[axis]} by ${color.name}: ${test}. ${figure.caption}`,
    };
  }
}
