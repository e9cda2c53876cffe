// Calls the export of a table's model. `about` is what `saep show --json` prints.
class Model {
  constructor(wasm, about) {
    this.exports = new WebAssembly.Instance(new WebAssembly.Module(wasm)).exports;
    const isNumber = (input) => input.kind === "number" || input.kind === "date";
    this.numbers = about.inputs.filter(isNumber);
    this.texts = about.inputs.filter((input) => !isNumber(input));
    const namesOf = ({ name, classes }) =>
      classes.length ? classes.map((own) => `${name} = ${own}`) : [name];
    this.outputs = about.classes.length
      ? about.classes
      : (about.targets?.flatMap(namesOf) ?? [about.target ?? "score"]);
  }

  // `row` is a Map from the inputs' names to numbers and strings. What it lacks is missing.
  predict(row) {
    const { memory, model_predict, __heap_base } = this.exports;
    const texts = this.texts.map(({ name }) => new TextEncoder().encode(`${row.get(name) ?? ""}\0`));

    // The memory from __heap_base on is free.
    const numbersAt = __heap_base.value;
    const pointersAt = numbersAt + 4 * this.numbers.length;
    const outAt = pointersAt + 4 * texts.length;
    let textAt = outAt + 4 * this.outputs.length;
    const lacking = texts.reduce((end, text) => end + text.length, textAt) - memory.buffer.byteLength;
    if (lacking > 0) memory.grow(Math.ceil(lacking / 65536));

    const numbers = this.numbers.map(({ name }) => row.get(name) ?? NaN);
    new Float32Array(memory.buffer, numbersAt).set(numbers);
    texts.forEach((text, index) => {
      new Uint32Array(memory.buffer, pointersAt)[index] = textAt;
      new Uint8Array(memory.buffer, textAt).set(text);
      textAt += text.length;
    });
    model_predict(numbersAt, pointersAt, outAt);
    return [...new Float32Array(memory.buffer, outAt, this.outputs.length)];
  }
}
