/** What to tell a job's owner, from its figures and the shape of its samples. */
@NullMarked
package org.gpuacct.reports.advice;

import org.jspecify.annotations.NullMarked;
