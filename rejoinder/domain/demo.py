"""The landmarks of the demo's invented story, by which a dashboard knows it in any store."""

COMMUNITIES = ("DemoAllotment", "DemoDerbyDay", "DemoTownHall")
TOWN = COMMUNITIES[-1]  # where a parking scheme sours the talk
FIRST_POST = "t3_demoallotment100@demoallotment"
LAST_COMMENT = "t1_demotownhall427c8@demotownhall"
