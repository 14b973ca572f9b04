"""Result rows and their CSV form."""
