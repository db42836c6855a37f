/**
 * Answering questions about jobs. Reports read totals and roll-ups, and samples only where the edge
 * of their period cuts an attempt.
 */
@NullMarked
package org.gpuacct.server.query;

import org.jspecify.annotations.NullMarked;
