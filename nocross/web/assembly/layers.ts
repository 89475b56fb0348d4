// A network's arithmetic, on rows of float32. A row of more than one is padded to a multiple of 16.

const FLOAT: usize = 4;
const TILE: usize = 16 * FLOAT; // for two rows, the sums of so many outputs stay in registers

@inline function addScaled(sum: v128, factor: v128, values: v128): v128 {
  return f32x4.add(sum, f32x4.mul(factor, values));
}

@inline function start(biases: usize, added: usize, offset: usize): v128 {
  return f32x4.add(v128.load(biases + offset), v128.load(added + offset));
}

/**
 * out[row] = max(biases + added[row] + source[row] × weights, floor), where the weights follow the
 * biases. `list` is room for an integer for each input.
 */
export function dense(
  source: usize, rows: usize, inputs: usize, biases: usize, added: usize, addedStride: usize,
  out: usize, outputs: usize, floor: f32, list: usize,
): void {
  const floors = f32x4.splat(floor);
  const inputBytes = inputs * FLOAT, outputBytes = outputs * FLOAT;
  for (let row: usize = 0; row < rows; row += 2) {
    const next = min(row + 1, rows - 1); // an odd row is its own partner
    const first = source + row * inputBytes, second = source + next * inputBytes;
    // Most inputs are zero after a ReLU, so only the others are listed and added.
    let listEnd = list;
    for (let input: usize = 0; input < inputBytes; input += FLOAT) {
      store<usize>(listEnd, input);
      listEnd += FLOAT * usize((load<i32>(first + input) | load<i32>(second + input)) != 0);
    }
    for (let column: usize = 0; column < outputBytes; column += TILE) {
      const bias = biases + column, weights = bias + outputBytes;
      let at = added + row * addedStride * FLOAT + column;
      let a0 = start(bias, at, 0), a1 = start(bias, at, 16);
      let a2 = start(bias, at, 32), a3 = start(bias, at, 48);
      at = added + next * addedStride * FLOAT + column;
      let b0 = start(bias, at, 0), b1 = start(bias, at, 16);
      let b2 = start(bias, at, 32), b3 = start(bias, at, 48);
      for (let entry = list; entry < listEnd; entry += FLOAT) {
        const input = load<usize>(entry), weight = weights + input * outputs;
        const a = v128.load32_splat(first + input), b = v128.load32_splat(second + input);
        let values = v128.load(weight);
        a0 = addScaled(a0, a, values); b0 = addScaled(b0, b, values);
        values = v128.load(weight, 16);
        a1 = addScaled(a1, a, values); b1 = addScaled(b1, b, values);
        values = v128.load(weight, 32);
        a2 = addScaled(a2, a, values); b2 = addScaled(b2, b, values);
        values = v128.load(weight, 48);
        a3 = addScaled(a3, a, values); b3 = addScaled(b3, b, values);
      }
      storeTile(out + row * outputBytes + column, a0, a1, a2, a3, floors);
      storeTile(out + next * outputBytes + column, b0, b1, b2, b3, floors);
    }
  }
}

@inline function storeTile(at: usize, a: v128, b: v128, c: v128, d: v128, floors: v128): void {
  v128.store(at, f32x4.pmax(a, floors));
  v128.store(at, f32x4.pmax(b, floors), 16);
  v128.store(at, f32x4.pmax(c, floors), 32);
  v128.store(at, f32x4.pmax(d, floors), 48);
}

/** As `dense`, for one output, whose weights may lie anywhere. */
export function dots(
  source: usize, rows: usize, inputs: usize, weights: usize, bias: usize, added: usize,
  addedStride: usize, out: usize, floor: f32,
): void {
  const inputBytes = inputs * FLOAT;
  for (let row: usize = 0; row < rows; row++, source += inputBytes) {
    let sums = f32x4.splat(0);
    let at: usize = 0;
    for (; at + 32 <= inputBytes; at += 32) {
      const products = f32x4.mul(v128.load(source + at), v128.load(weights + at));
      const more = f32x4.mul(v128.load(source + at, 16), v128.load(weights + at, 16));
      sums = f32x4.add(sums, f32x4.add(products, more));
    }
    let total = load<f32>(bias) + load<f32>(added + row * addedStride * FLOAT);
    for (; at < inputBytes; at += FLOAT) total += load<f32>(source + at) * load<f32>(weights + at);
    total += f32x4.extract_lane(sums, 0) + f32x4.extract_lane(sums, 1);
    total += f32x4.extract_lane(sums, 2) + f32x4.extract_lane(sums, 3);
    store<f32>(out + row * FLOAT, max(total, floor));
  }
}

/** The sum of the rows, each times its share, all times `scale`. */
export function pool(
  source: usize, rows: usize, width: usize, shares: usize, scale: f32, out: usize,
): void {
  for (let column: usize = 0; column < width * FLOAT; column += TILE) {
    let a = f32x4.splat(0), b = a, c = a, d = a;
    for (let row: usize = 0, at = source + column; row < rows; row++, at += width * FLOAT) {
      const share = f32x4.splat(scale * load<f32>(shares + row * FLOAT));
      a = addScaled(a, share, v128.load(at));
      b = addScaled(b, share, v128.load(at, 16));
      c = addScaled(c, share, v128.load(at, 32));
      d = addScaled(d, share, v128.load(at, 48));
    }
    storeTile(out + column, a, b, c, d, f32x4.splat(-Infinity));
  }
}
