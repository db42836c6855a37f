/** What Prometheus reads. */
@NullMarked
package org.gpuacct.server.metrics;

import org.jspecify.annotations.NullMarked;
