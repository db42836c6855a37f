/** What every part needs of its host: clocks, a log, programs, folders and small JVMs. */
@NullMarked
package org.gpuacct.host;

import org.jspecify.annotations.NullMarked;
