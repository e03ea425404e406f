/*
 * Room in which to lend SQLite a short result. For a copy of its own it would call malloc and free,
 * which without lookaside memory is a seventh of a look-up.
 */
#ifndef TTLSTORE_LOAN_H
#define TTLSTORE_LOAN_H

#include <stdbool.h>
#include <stddef.h>

#define LOAN_BYTES 256
#define LOANS 4

/* Free when zeroed. It must outlive the statements that borrow it. */
typedef struct {
  bool is_out;
  char bytes[LOAN_BYTES];
} Loan;

/* A copy of the bytes, or NULL if they are too many or every loan is out. */
void *loan_make(Loan loans[LOANS], const void *bytes, size_t size);
/* The copy's destructor. */
void loan_end(void *copy);

#endif
