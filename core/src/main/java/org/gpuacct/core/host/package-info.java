/** What every part needs of its host: clocks, a log, folders and small JVMs. */
@NullMarked
package org.gpuacct.core.host;

import org.jspecify.annotations.NullMarked;
