package org.gpuacct.server.web;

/** All that a template shows. */
sealed interface Page
    permits AccountPage,
        AccountsPage,
        ClusterPage,
        ComparePage,
        FitPage,
        JobPage,
        JobsPage,
        NoticePage,
        PartsPage,
        ReportPage,
        SweepPage,
        SwitchPage {
  String template();
}
