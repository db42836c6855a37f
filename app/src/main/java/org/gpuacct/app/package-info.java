/** Starts the daemons and does the admin's tasks, from the configuration. */
@NullMarked
package org.gpuacct.app;

import org.jspecify.annotations.NullMarked;
