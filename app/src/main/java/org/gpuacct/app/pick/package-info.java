/** Taking GPUs on a host where no scheduler hands them out. */
@NullMarked
package org.gpuacct.app.pick;

import org.jspecify.annotations.NullMarked;
