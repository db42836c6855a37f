/** Running one command and measuring it, with no daemon. */
@NullMarked
package org.gpuacct.app.run;

import org.jspecify.annotations.NullMarked;
