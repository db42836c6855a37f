/** Sealed chunks in Apache Cassandra. */
@NullMarked
package org.gpuacct.cassandra;

import org.jspecify.annotations.NullMarked;
