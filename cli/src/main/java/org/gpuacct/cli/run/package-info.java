/** Running one command and measuring it, with no daemon. */
@NullMarked
package org.gpuacct.cli.run;

import org.jspecify.annotations.NullMarked;
