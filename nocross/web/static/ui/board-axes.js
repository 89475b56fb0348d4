// The columns' letters and the rows' numbers, along the edges of whatever part is in view.

import { columnName } from "../game/notation.js";
import { PICTURE_SIZE } from "./board-layout.js";
import { svg } from "./dom.js";

/** @import { BoardLayout } from "./board-layout.js" */
/** @import { View } from "./board-zoom.js" */

/** They have the same size on the screen at any zoom. @param {BoardLayout} layout @param {View} view */
export function axisLabels(layout, view) {
  const scale = view.size / PICTURE_SIZE;
  const size = layout.labelSize * scale;
  const left = view.x + layout.labelInset * scale;
  const bottom = view.y + view.size - layout.labelInset * scale;
  // Where labels that can be read would touch, only some rows and columns get one.
  const stride = Math.ceil((1.1 * size) / layout.step);
  const style = { class: "axis", "font-size": size };
  const labels = [];
  for (let index = 0; index < layout.n; index += stride) {
    const [x, y] = layout.place(index * layout.n + index);
    // Each axis keeps clear of the other, and of the far edge.
    if (x >= left + size && x <= view.x + view.size - size / 2) {
      labels.push(svg("text", { ...style, x, y: bottom }, columnName(index)));
    }
    if (y <= bottom - size && y >= view.y + size / 2) {
      labels.push(svg("text", { ...style, x: left, y }, String(index + 1)));
    }
  }
  return labels;
}
