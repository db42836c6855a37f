/** The database: a class for each table, used inside the caller's transaction. */
@NullMarked
package org.gpuacct.server.store;

import org.jspecify.annotations.NullMarked;
