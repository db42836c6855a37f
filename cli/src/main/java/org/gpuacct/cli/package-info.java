/** The entry point of the gpuacct command. */
@NullMarked
package org.gpuacct.cli;

import org.jspecify.annotations.NullMarked;
