# Exports a table's model and builds it as WebAssembly, with clang and lld:
#     make MODEL=penguins.saep
# Then open index.html. It needs no server, as model.js holds the module as text.

MODEL ?= model.saep
SAEP ?= saep
CLANG ?= clang

# With bulk memory, the compiler has instructions for memset and needs no C library.
CFLAGS = --target=wasm32 -mbulk-memory -O2 -std=c99 -Wall -Wextra
LDFLAGS = -nostdlib -Wl,--no-entry,--export=model_predict,--export=__heap_base \
          -Wl,--stack-first,-z,stack-size=1048576

# Always rebuilt, as the model comes from the command line.
.PHONY: model.js clean
model.js:
	$(SAEP) export '$(MODEL)' --format c -o model.c
	$(CLANG) $(CFLAGS) model.c $(LDFLAGS) -o model.wasm
	printf 'const MODEL_WASM = `%s`;\nconst MODEL_ABOUT = ' "$$(base64 < model.wasm)" > $@
	$(SAEP) show '$(MODEL)' --json >> $@

clean:
	rm -f model.c model.h model.wasm model.js
