/* An ATmega328P, as on the Arduino Uno. avr-libc starts it. */
#include "board.h"

#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>

void board_print(const char *text) {
    UCSR0B = 1 << TXEN0;
    for (; *text; text++) {
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = (uint8_t)*text;
    }
}

static volatile uint16_t overflows;

ISR(TIMER1_OVF_vect) {
    overflows++;
}

void board_start_watch(void) {
    overflows = 0;
    TCCR1B = 1 << CS10;
    TCNT1 = 0;
    TIFR1 = 1 << TOV1;
    TIMSK1 = 1 << TOIE1;
    sei();
}

uint32_t board_stop_watch(void) {
    cli();
    const uint16_t low = TCNT1;
    const uint16_t pending = bit_is_set(TIFR1, TOV1) && low < 0x8000;
    TIMSK1 = 0;
    return (uint32_t)(overflows + pending) << 16 | low;
}

/* simavr ends when the chip sleeps with interrupts off. */
__attribute__((destructor)) static void stop(void) {
    cli();
    sleep_mode();
}
