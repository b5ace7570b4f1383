"""Words that state the same fact, and the irregular forms that a stemmer misses."""

# A line is one term, named by its first word.
_GROUPS = """
dead die died dies dying death deaths kill killed kills killing killings
dead alive fatal fatally fatality fatalities perished slain deceased murdered toll
injured injury injuries injures wounded wound wounds hurt
shot shoot shoots shooting shootings shots gunfire gunshot gunshots gunned shootout gunfight
gunman gunmen shooter shooters attacker attackers assailant assailants
gunman perpetrator perpetrators killer killers
police cop cops policeman policemen policewoman officer officers
arrest arrested arrests detain detained custody captured apprehended
explosion explosions blast blasts explode exploded explodes detonated detonation
bomb bombs bombing bombings explosive explosives
fire fires blaze wildfire wildfires
flood floods flooded flooding floodwater floodwaters
earthquake earthquakes quake quakes tremor
hurricane typhoon cyclone
plane planes airplane aeroplane aircraft airliner jet
helicopter helicopters chopper
car cars vehicle vehicles
ship ships boat boats vessel
aboard onboard board
escape escaped escapes escaping flee flees fled fleeing
robbery robbed rob robber theft steal stealing stole stolen shoplifting
photo photos photograph picture pictures pic pics image images
video videos footage
shop shops store stores supermarket grocery
close closed closes closing closure shut shuts shutdown
cancel cancelled canceled cancels cancellation
name named names identify identified identity
protest protests protester protesters protestor protestors demonstrators demonstration
soldier soldiers troops
journalist journalists reporter reporters
child children kid kids
teen teens teenager teenagers
man men
woman women
doctor doctors physician
resign resigned resigns resignation quit quits
donate donated donates donating donation donations
link linked links connected connection
search searching hunt hunting manhunt
hold held holding holds
find found finds
take took taken takes taking
give gave given gives giving
lose lost loses losing
win won wins winning
buy bought buys buying
sell sold sells selling
pay paid pays paying
break broke broken breaks
fall fell fallen falls falling
fly flew flown flies flying
send sent sends sending
speak spoke spoken speaks speaking
freeze froze frozen
government govt gov't
hq headquarters
"""
SYNONYMS = {word: line.split()[0] for line in _GROUPS.splitlines() for word in line.split()}
