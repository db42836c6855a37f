/** Tests of the built program. Maven warns of a module that has no main source at all. */
package org.gpuacct.e2e;
