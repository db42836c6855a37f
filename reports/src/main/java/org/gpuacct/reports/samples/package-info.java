/** A job with its raw samples, and those as rows. */
@NullMarked
package org.gpuacct.reports.samples;

import org.jspecify.annotations.NullMarked;
