/** Taking in what nodes and stewards send, in any order and any number of times. */
@NullMarked
package org.gpuacct.server.ingest;

import org.jspecify.annotations.NullMarked;
