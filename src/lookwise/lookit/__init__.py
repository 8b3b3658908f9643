"""From a Lookit (Children Helping Science) download to a table of trials."""
