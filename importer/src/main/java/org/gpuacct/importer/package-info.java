/** Imports: what an admin's files and Prometheus hold, on its way to the server. */
@NullMarked
package org.gpuacct.importer;

import org.jspecify.annotations.NullMarked;
