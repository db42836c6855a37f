/** Reading the logs that the vendors' tools write. */
@NullMarked
package org.gpuacct.importer.log;

import org.jspecify.annotations.NullMarked;
