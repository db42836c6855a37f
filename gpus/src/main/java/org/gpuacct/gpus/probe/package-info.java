/** The child process that holds the vendors' libraries, so that it can hang or crash alone. */
@NullMarked
package org.gpuacct.gpus.probe;

import org.jspecify.annotations.NullMarked;
