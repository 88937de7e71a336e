// The live table: the first rows of one kind of agent, in the order that the user selects.
import { getElement, createElement, formatNumber, setText, formatName } from "./dom.js";

export class Table {
  #kind = getElement("kind", HTMLSelectElement);
  #table = getElement("table", HTMLTableElement);
  #columnsKey = "";
  #sortColumn = "id";
  #isDescending = false;

  /**
   * @param {ModelDescription} description
   * @param {() => void} onQueryChange
   * @param {(id: string) => void} onInspect
   */
  constructor({ model: { kinds } }, onQueryChange, onInspect) {
    this.onQueryChange = onQueryChange;
    this.onInspect = onInspect;
    this.#kind.append(...kinds.map(({ name }, index) => new Option(name, `${index}`)));
    this.#kind.onchange = () => {
      this.#sortColumn = "id";
      this.#isDescending = false;
      onQueryChange();
    };
    getElement("facilitator").onclick = () => onInspect("0");
  }

  get query() {
    return {
      kind: this.#kind.value,
      sort: this.#sortColumn,
      order: this.#isDescending ? "descending" : "ascending",
    };
  }

  /**
   * Updates the existing cells, which preserves keyboard focus and any click in progress.
   * @param {NonNullable<Report["table"]>} table
   * @param {string} inspectedId
   */
  show({ count, columns, rows }, inspectedId) {
    const [headerRow, body] = [this.#table.rows[0], this.#table.tBodies[0]];
    if (JSON.stringify(columns) !== this.#columnsKey) {
      this.#columnsKey = JSON.stringify(columns);
      headerRow.replaceChildren(
        ...columns.map(({ name, sortable }) => this.#createHeaderCell(name, sortable)),
      );
      body.replaceChildren();
    }
    columns.forEach(
      ({ name }, index) =>
        (headerRow.cells[index].ariaSort = name === this.#sortColumn ? this.query.order : null),
    );
    while (body.rows.length > rows.length) body.deleteRow(-1);
    while (body.rows.length < rows.length) body.append(this.#createRow(columns.length));
    rows.forEach((cells, index) => {
      const row = body.rows[index];
      row.ariaCurrent = `${cells[0] === inspectedId}`;
      cells.forEach((text, column) =>
        setText(row.cells[column].firstElementChild ?? row.cells[column], text),
      );
    });
    setText(
      getElement("table-note"),
      `${count > rows.length ? `${rows.length} of ` : ""}${formatNumber(count)}`,
    );
  }

  /**
   * @param {string} name
   * @param {boolean} sortable
   */
  #createHeaderCell(name, sortable) {
    const onclick = () => {
      this.#isDescending = name === this.#sortColumn ? !this.#isDescending : name !== "id";
      this.#sortColumn = name;
      this.onQueryChange();
    };
    return createElement(
      "th",
      { scope: "col" },
      createElement("button", { onclick, disabled: !sortable }, formatName(name)),
    );
  }

  /** @param {number} columnCount */
  #createRow(columnCount) {
    const id = createElement("button", { title: "Inspect" });
    const cells = Array.from({ length: columnCount - 1 }, () => createElement("td"));
    return createElement(
      "tr",
      { onclick: () => this.onInspect(id.textContent) },
      createElement("td", {}, id),
      ...cells,
    );
  }
}
