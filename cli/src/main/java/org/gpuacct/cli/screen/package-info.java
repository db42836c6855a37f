/** The full-screen views, which refresh in place. */
@NullMarked
package org.gpuacct.cli.screen;

import org.jspecify.annotations.NullMarked;
