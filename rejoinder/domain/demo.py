"""The landmarks of the demo's invented story, by which a dashboard knows it in any store."""

TOWN = "DemoTownHall"  # where a parking scheme sours the talk
FIRST_POST = "t3_demoallotment100@demoallotment"
LAST_THREAD = "demotownhall429@demotownhall"
LAST_COMMENT = "t1_demotownhall429c9@demotownhall"
