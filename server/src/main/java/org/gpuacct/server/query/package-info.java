/** Answering questions about jobs. Lists and reports read totals, and never open a chunk. */
@NullMarked
package org.gpuacct.server.query;

import org.jspecify.annotations.NullMarked;
