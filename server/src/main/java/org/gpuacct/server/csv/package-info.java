/** CSV files, the same from a command and from a page. */
@NullMarked
package org.gpuacct.server.csv;

import org.jspecify.annotations.NullMarked;
