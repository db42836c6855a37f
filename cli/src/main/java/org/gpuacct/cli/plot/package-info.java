/** Charts in the terminal. */
@NullMarked
package org.gpuacct.cli.plot;

import org.jspecify.annotations.NullMarked;
