"""Maps an address, a function or a log to source lines, and a source line to the code.

Start at `run`, which parses the locations with `queries` and passes each to `by_line` (FILE:LINE) or to `by_address`
(everything else). Both scan the inputs with a visitor, which runs on each image, perhaps in a worker process. The
visitors use `breakpoints` and `image_lookup`. `answers` turns the matches of all images into the public records of
`results`.

A log takes another path, because its queries arrive one by one: `log_formats` and `sanitizer_lines` find them,
`annotate_log` decides what to print under each line, and `function_index` looks them up.

Without a location, the input is a core dump, which the package `crash` reads.

`lines_from` fills in the lines that a function lacks from a second build with the same code.

Throughout, the holder is the function whose machine code contains an instruction, as opposed to a function that was
inlined there.
"""
