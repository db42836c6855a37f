/** The reports that are mailed: at a job's end, and each week. */
@NullMarked
package org.gpuacct.server.bulletin;

import org.jspecify.annotations.NullMarked;
