/** Users' files as they really save them: bytes to lines, and their spellings of times. */
@NullMarked
package org.gpuacct.host.text;

import org.jspecify.annotations.NullMarked;
