"""From blocks of text to cells and numbers, for every format that is written in lines."""
