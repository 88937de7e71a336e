/* cmocka group fixtures that run a program's tests in an empty temporary directory. */
#pragma once

int enter_temporary_directory(void **state);

/* Removes the directory and its contents. */
int remove_temporary_directory(void **state);
