# Exports a table model, builds it for a Cortex-M4, and predicts one row under QEMU:
#     make run MODEL=penguins.saep NUMBERS='39.1, NAN, 181, 3750' CATEGORIES='"Dream", NULL'
# model.h lists the inputs in their order.

MODEL ?= model.saep
SAEP ?= saep
NUMBERS ?=
CATEGORIES ?=

CROSS ?= arm-none-eabi-
CFLAGS = -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -Os -std=c99 -Wall -Wextra \
         -ffunction-sections -fdata-sections
LDFLAGS = -nostartfiles --specs=nano.specs -T cortex_m.ld -Wl,--gc-sections

# Always rebuilt, as the model and the row come from the command line.
.PHONY: firmware.elf run clean
firmware.elf:
	$(SAEP) export '$(MODEL)' --format c -o model.c
	$(CROSS)gcc $(CFLAGS) -DROW_NUMBERS='$(NUMBERS)' -DROW_CATEGORIES='$(CATEGORIES)' \
	    main.c cortex_m.c model.c $(LDFLAGS) -o $@
	$(CROSS)size $@

run: firmware.elf
	qemu-system-arm -machine mps2-an386 -display none -monitor none -serial none \
	    -chardev stdio,id=console -semihosting-config enable=on,chardev=console -kernel $<

clean:
	rm -f firmware.elf model.c model.h
