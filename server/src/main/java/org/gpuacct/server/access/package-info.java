/** Who is calling, and what they may see and do. Nothing else decides that. */
@NullMarked
package org.gpuacct.server.access;

import org.jspecify.annotations.NullMarked;
