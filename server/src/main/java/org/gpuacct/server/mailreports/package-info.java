/** The reports that are mailed: at a job's end, and each week. */
@NullMarked
package org.gpuacct.server.mailreports;

import org.jspecify.annotations.NullMarked;
