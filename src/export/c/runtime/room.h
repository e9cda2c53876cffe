#pragma once

/* An array for the length of one call. */
#ifndef BORROW
#define BORROW(type, name, count) type name[count]
#define GIVE_BACK(name) (void)0
#endif
