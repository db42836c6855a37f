/** What the schedulers' readers of history share. */
@NullMarked
package org.gpuacct.schedulers.history;

import org.jspecify.annotations.NullMarked;
