/** Any report as a table, JSON or CSV. */
@NullMarked
package org.gpuacct.reports.output;

import org.jspecify.annotations.NullMarked;
