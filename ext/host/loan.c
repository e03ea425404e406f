#include "host/loan.h"

#include <string.h>

void *loan_make(Loan loans[LOANS], const void *bytes, size_t size) {
  for (Loan *loan = loans; size <= LOAN_BYTES && loan < loans + LOANS; loan++) {
    if (loan->is_out) continue;
    loan->is_out = true;
    return memcpy(loan->bytes, bytes, size);
  }
  return NULL;
}

void loan_end(void *copy) {
  ((Loan *)((char *)copy - offsetof(Loan, bytes)))->is_out = false;
}
