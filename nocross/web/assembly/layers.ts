// Does a network's arithmetic, on rows of float32. A row of more than one number is padded to a
// multiple of 16, which is a tile.

const FLOAT: usize = 4;
const TILE: usize = 16 * FLOAT; // the sums of two tiles of outputs stay in registers

@inline function addScaled(sum: v128, factor: v128, values: v128): v128 {
  return f32x4.add(sum, f32x4.mul(factor, values));
}

@inline function start(biases: usize, added: usize, offset: usize): v128 {
  return f32x4.add(v128.load(biases + offset), v128.load(added + offset));
}

/**
 * Write `max(biases + added[row] + source[row] × weights, floor)` to each row of `out`. The weights
 * follow the biases, and `list` is space for two numbers for each input.
 */
export function dense(
  source: usize, rows: usize, inputs: usize, biases: usize, added: usize, addedStride: usize,
  out: usize, outputs: usize, floor: f32, list: usize,
): void {
  const floors = f32x4.splat(floor);
  const inputBytes = inputs * FLOAT;
  const outputBytes = outputs * FLOAT;
  for (; rows > 0; rows--, source += inputBytes, added += addedStride * FLOAT, out += outputBytes) {
    // Most inputs are zero after a ReLU, so only the others are listed, each with its weights.
    let listEnd = list;
    for (let input: usize = 0, weights = biases; input < inputBytes; input += FLOAT) {
      const bits = load<i32>(source + input);
      store<i32>(listEnd, bits);
      weights += outputBytes;
      store<usize>(listEnd, weights, FLOAT);
      listEnd += 2 * FLOAT * usize(bits != 0); // the next entry overwrites that of a zero
    }
    for (let first: usize = 0; first < outputBytes; first += 2 * TILE) {
      const second = min(first + TILE, outputBytes - TILE); // an odd tile is its own partner
      let a0 = start(biases, added, first);
      let a1 = start(biases, added, first + 16);
      let a2 = start(biases, added, first + 32);
      let a3 = start(biases, added, first + 48);
      let b0 = start(biases, added, second);
      let b1 = start(biases, added, second + 16);
      let b2 = start(biases, added, second + 32);
      let b3 = start(biases, added, second + 48);
      for (let entry = list; entry < listEnd; entry += 2 * FLOAT) {
        const input = v128.load32_splat(entry);
        const weights = load<usize>(entry, FLOAT);
        const a = weights + first;
        const b = weights + second;
        a0 = addScaled(a0, input, v128.load(a));
        a1 = addScaled(a1, input, v128.load(a, 16));
        a2 = addScaled(a2, input, v128.load(a, 32));
        a3 = addScaled(a3, input, v128.load(a, 48));
        b0 = addScaled(b0, input, v128.load(b));
        b1 = addScaled(b1, input, v128.load(b, 16));
        b2 = addScaled(b2, input, v128.load(b, 32));
        b3 = addScaled(b3, input, v128.load(b, 48));
      }
      storeTile(out + first, a0, a1, a2, a3, floors);
      storeTile(out + second, b0, b1, b2, b3, floors);
    }
  }
}

@inline function storeTile(at: usize, a: v128, b: v128, c: v128, d: v128, floors: v128): void {
  v128.store(at, f32x4.pmax(a, floors));
  v128.store(at, f32x4.pmax(b, floors), 16);
  v128.store(at, f32x4.pmax(c, floors), 32);
  v128.store(at, f32x4.pmax(d, floors), 48);
}

/** Do as `dense` does, for a layer with one output. */
export function dots(
  source: usize, rows: usize, inputs: usize, bias: usize, added: usize, addedStride: usize,
  out: usize, floor: f32,
): void {
  const weights = bias + FLOAT;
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

/** Write the sum of the rows, each times its share, and all times `scale`. */
export function pool(
  source: usize, rows: usize, width: usize, shares: usize, scale: f32, out: usize,
): void {
  for (let column: usize = 0; column < width * FLOAT; column += TILE) {
    let a = f32x4.splat(0);
    let b = a;
    let c = a;
    let d = a;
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
