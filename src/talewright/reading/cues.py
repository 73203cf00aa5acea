"""Closed classes of words that the rules turn on. Verbs and nouns are in their dictionary form."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Verbs.

SPEECH_VERBS = _words("""
    say ask tell reply answer cry shout whisper call yell exclaim scream shriek squeal mutter murmur mumble
    add explain continue begin remark observe declare announce insist agree admit promise suggest offer warn
    beg plead demand order command inquire enquire retort respond repeat interrupt protest object complain
    grumble moan groan wail sob sigh gasp stammer stutter snap scold tease boast brag cheer chant sing hum
    laugh giggle chuckle roar growl snarl hiss bark squeak chirp croak quack bleat moo meow purr hoot squawk
    cluck crow buzz bellow boom thunder howl whine whimper pant sniff snort sneer urge advise conclude
    rejoin resume pursue persist interpose ejaculate speak think wonder muse greet pray cackle trumpet neigh
    bray grunt tweet coo screech yelp chime confess assure beam grin smile yawn
""")
REPORTING_VERBS = _words("""
    say ask tell reply answer shout whisper exclaim explain declare announce insist admit promise suggest
    warn beg plead demand order command inquire complain boast claim urge advise invite threaten swear
    mention cry
""")
ATTITUDE_VERBS = _words("""
    want wish hope dream long yearn imagine pretend think believe suppose suspect expect fear doubt wonder
    guess worry need prefer fancy
""")
# The verb after one of these takes place.
IMPLICATIVE_VERBS = _words("""
    begin start continue manage keep help let make have love like enjoy use learn get happen come go stop
    proceed dare see hear watch feel find force cause allow seem appear finish teach hasten
""")
REFUSAL_VERBS = _words("refuse fail forget neglect decline")
# Their object is somewhere else, or nowhere.
SEEKING_VERBS = _words("want need wish miss imagine remember lack seek crave expect forget dream")
SEEKING_PHRASES = _words("""
    look_for search_for wish_for ask_for wait_for long_for hope_for beg_for hunt_for pray_for cry_for
    think_of dream_of hear_of speak_of talk_of tell_of remind_of
""")
INVERSION_VERBS = _words("be live come go stand sit lie dwell grow appear jump pop fly run hang")
LINKING_VERBS = _words("be become feel look seem get grow turn appear remain stay sound")
PERCEPTION_VERBS = _words("see hear feel smell find tell watch notice spot")
# Only someone with a mind does these.
MENTAL_VERBS = _words("""
    want wish hope dream think believe know decide wonder love like hate enjoy remember forget realise
    realize learn smile laugh giggle grin frown nod sob weep sigh hug kiss thank shout whisper ask reply
    answer yell exclaim agree promise worry
""")
ACTION_VERBS = _words("""
    eat drink sleep wake walk jump hop skip climb swim dance sing play bark wag chase hide sit kick throw
    read write draw paint bake cook build share see find hear cry run live meet visit buy say tell try carry
""")
# After "and", these are far more often something done than more things.
GESTURE_VERBS = _words("""
    wave smile grin laugh giggle frown nod wink bow shrug clap cheer dance jump hop skip spin twirl yawn sigh
    cry shout whistle bark purr rest sleep nap wait watch look listen play read sing swim run walk leave point
""")
STATIVE_VERBS = _words("""
    be have know like love hate want wish need seem appear belong own possess contain consist resemble mean
    live lie exist remain believe suppose deserve lack depend matter suit owe cost use hope prefer wear
    stand dwell include concern regard consider understand enjoy look keep hold hang
""")
TRAVEL_WORDS = _words("""
    go come move travel return walk run fly drive ride sail shift journey trip get back way visit road route
""")
PLACEMENT_VERBS = _words("""
    put place set lay drop hang hide throw toss leave keep pour plant tie stick tuck load pack build store
    see find spot notice have wear carry hold bury dip push lift sit
""")
# As participles these describe someone, and are not passives.
EMOTION_VERBS = _words("""
    scare frighten excite surprise tire worry bore amaze please delight thrill confuse puzzle terrify annoy
    embarrass disappoint shock astonish relieve exhaust upset determine interest satisfy startle overjoy
    lose frustrate fascinate alarm ashamed dress go
""")

EMOTION_ADJECTIVES = _words(
    "sad happy lonely afraid scared angry shy proud brave jealous grumpy sleepy curious worried"
)

# Nouns.

FEMALE = _words("""
    girl woman lady mother mom mum mommy mummy mama mamma momma ma amma ammi maa sister daughter wife aunt
    auntie aunty niece grandmother grandma granny gran nana nani dadi gogo ajji paati didi akka
    granddaughter queen princess witch fairy mermaid maid maiden widow bride hen lioness tigress ewe mare
    cow goddess mistress madam madame mademoiselle miss mrs ms dame duchess countess stepmother schoolgirl
    actress lass
""")
MALE = _words("""
    boy man gentleman father dad daddy papa pa appa baba abba abbu brother son husband uncle nephew
    grandfather grandpa granddad grandad dada ajja thatha bhaiya grandson king prince wizard lord sir mr
    master monsieur rooster cock bull lad fellow guy chap emperor duke earl count squire knight monk
    stepfather schoolboy fisherman policeman postman fireman huntsman woodman herdsman
""")
_KIN = {
    "mother": "mother mom mum mommy mummy mama mamma momma ma amma ammi maa",
    "father": "father dad daddy papa pa appa baba abba abbu",
    "grandmother": "grandmother grandma granny gran nana nani dadi gogo ajji paati",
    "grandfather": "grandfather grandpa granddad grandad dada ajja thatha",
    "aunt": "aunt auntie aunty",
    "uncle": "uncle",
}
KIN = {word: kind for kind, words in _KIN.items() for word in words.split()}
HONORIFICS = _words("""
    mr mrs ms mx miss dr doctor prof professor sir madam madame mademoiselle monsieur lady lord master dame
    captain colonel major general sergeant judge squire rev reverend lieutenant admiral inspector baron
    baroness countess herr frau signor senor mme mlle capt col
""")
TITLES = (
    HONORIFICS
    | KIN.keys()
    | _words("king queen prince princess emperor empress duke duchess earl count saint bishop abbot")
    | _words("chief sister brother cousin teacher farmer widow")
)
NICKNAME_ADJECTIVES = _words("little big old young baby tiny wee great")
# Any character may be called by one of these, whatever their kind.
GENERIC_PEOPLE = _words("girl boy child kid man woman lady gentleman lad lass fellow")
# None is the kind of someone known only as "Mr. Okafor".
ADULT_KINDS = (None, "man", "woman", "lady", "gentleman", "king", "queen")
GENERIC_ANIMALS = _words("animal creature beast")
ANIMAL_SYNONYMS = tuple(
    map(_words, ["rabbit bunny", "dog puppy", "dog pup", "puppy pup", "cat kitten", "cat kitty"])
)
PEER_NOUNS = _words("friend child kid sister brother twin sibling boy girl animal pal")
# They say how someone stands to others, and not what they are.
ROLE_NOUNS = _words("""
    friend pal buddy neighbour neighbor companion pet hero helper leader owner one person fool partner
    winner guest visitor stranger enemy sibling
""")
FANTASY_BEINGS = _words("""
    robot monster dragon unicorn alien ghost fairy troll giant goblin elf gnome mermaid snowman scarecrow
    ogre dinosaur
""")
# They are first names too, but in a story they say what someone is.
KIND_NAMES = _words("""
    bear bee bird bunny camel cat doe dove fawn fox goose kitty lamb lark lion piggy raven salmon tabby wolf
    king queen prince princess
""")
# WordNet files these under animals or people.
NOT_ANIMATE = _words("""
    tail egg wing feather beak shell paw hoof feeler mane claw fin horn tusk antler scale fur hide coral web
    down hind jerk soul character dear darling kolam kota conveyor closer broad lush same extra
""")
# "A bunch of grapes" is grapes.
PARTITIVES = _words("""
    bunch lot pair couple piece slice bit group herd flock swarm school pile heap handful kind sort row
    dozen plenty some all many most few several none each both
""")
MASS_NOUNS = _words("paint glue paper furniture chalk soap rope string wool cloth medicine luggage bed glass")
FORMS_OF_ADDRESS = _words("sir madam madame miss mister sire ladyship lordship majesty highness honour god")
# What these nouns are listed with when they are nouns after all: "the sand and waves".
LISTED_WITH = {
    "wave": _words("sea ocean sand beach wind water surf foam sun sky"),
    "leave": _words("tree branch twig stick stem flower grass mud root bark fruit"),
    "bow": _words("ribbon dress paper arrow"),
}
ENDEARMENTS = _words("sweetheart darling dearest dearie love child son woman man boy girl friend mistress")
# Older prose gives these a capital and a will of their own.
PERSONIFICATIONS = _words(
    "nature heaven providence fate fortune destiny society time chance almighty creator"
)
WITNESS_VERBS = _words("see hear notice sense overhear watch understand answer ignore")
EMOTION_NOUNS = _words("""
    distress sadness fear worry trouble struggle disappointment excitement tear frown smile expression cry sob
    call shout scream plea question
""")
PLURAL_NOUNS = _words("people police cattle")
PLACE_NOUNS = _words("""
    street road lane avenue square park hall manor house court inn hotel castle palace tower church school
    college university hospital station bridge river lake sea ocean bay island isle mountain mount hill
    valley forest wood woods town city village county land kingdom farm garden gardens market beach cove
    creek pond meadow heath moor abbey grove cross gate bar cottage terrace point isles islands mountains
    hills springs falls common canal sound gulf harbour harbor works mill mills lodge place north south east
    west coast desert reef
""")
# WordNet's classes of what cannot be pointed at.
ABSTRACT_CLASSES = _words("time quantity relation attribute feeling state motive cognition act event process")
PERSONIFIABLE_CLASSES = _words("artifact plant food object phenomenon shape")
PLACE_PREFIXES = _words("mount mt lake cape fort port san los las new north south east west upper lower")
INSTITUTIONS = _words("""
    company co club society academy bank office railway railroad institute museum library theatre opera
    observatory government army navy association times gazette journal magazine
""")
DEFINITE_DETERMINERS = _words("the this that these those")
ARTICLES = _words("a an the another every each some no")
POSSESSIVES = _words("my your his her its our their")
_NUMBER_WORDS = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty
"""
NUMBERS = {word: number for number, word in enumerate(_NUMBER_WORDS.split())}
NUMBERS |= {"both": 2, "pair": 2, "couple": 2, "dozen": 12, "hundred": 100}
ORDINALS = _words("first second third fourth fifth")
# Two adjectives from one row, or from opposite rows, tell two characters apart.
CONTRASTS = (
    (_words("little small tiny wee"), _words("big large huge great giant")),
    (_words("young younger youngest baby"), _words("old older oldest elder eldest")),
    (_words("tall"), _words("short")),
    (_words("fat"), _words("thin")),
    (_words("rich"), _words("poor")),
    tuple(map(_words, sorted(ORDINALS))),
    tuple(map(_words, sorted(_words("red blue green yellow black white brown grey pink purple orange")))),
)

# Pronouns, by their subject form.

_PRONOUNS = {
    "I": "i me my mine myself",
    "we": "we us our ours ourselves",
    "you": "you your yours yourself yourselves thou thee thy",
    "he": "he him his himself",
    "she": "she her hers herself",
    "it": "it its itself",
    "they": "they them their theirs themselves",
}
PRONOUNS = {word: subject for subject, words in _PRONOUNS.items() for word in words.split()}
RELATIVE_PRONOUNS = _words("who whom which that")
NEGATIVE_PRONOUNS = _words("nobody nothing none neither noone")

# Others.

NEGATIONS = _words("not n't never nt")
HABITUAL_WORDS = _words("always often usually sometimes every never generally whenever frequently seldom")
PREVERBAL_ADVERBS = (HABITUAL_WORDS - {"every", "whenever"}) | _words(
    "also just then still soon now once almost even"
)
AUXILIARIES = _words("""
    is was has had does did can ca could will wo would should must may might are were have do 's 'll 'd
""")
EXTRA_STOP_WORDS = _words("""
    oh o ah aha ha hah hey hi hello wow oops ouch ow yay hooray hurray hurrah alas ugh yum yuck phew hmm hm
    um er eh uh shh ssh whoosh woof meow moo baa quack boo whee whoa ok okay yes yeah no nay bye goodbye
    goodnight please thanks yep yup nope dear well lo ho tis twas till unto whilst amid towards thou thee
    ay aye oho hallo halloa hullo hush begone lest methinks dost doth hath hast canst didst wilt shalt
    whichever whoever whence thy ye shall ought cannot chapter ca wo ai gon let
""")
PLACE_PREPOSITIONS = _words("in at into near across through throughout around towards toward within")
SPATIAL_RELATIONS = {
    preposition: relation
    for relation, prepositions in {
        "on": "on onto upon atop up aboard",
        "in": "in into inside within",
        "under": "under beneath below underneath",
        "behind": "behind",
        "above": "above over",
        "beside": "beside near by alongside against next",
    }.items()
    for preposition in prepositions.split()
}
DIRECTIONS = _words("home away back outside inside upstairs downstairs indoors outdoors down up out")
INDEFINITES = NEGATIVE_PRONOUNS | _words(
    "something anything everything other others someone anyone everyone somebody anybody everybody"
)


RULERS = _words("king queen prince princess duke duchess earl count bishop emperor mayor governor people")


# "It" before one of these stands for nothing.
WEATHER_AND_TIME = _words("""
    rain snow pour drizzle dark late early cold hot warm sunny windy rainy cloudy time day night morning
    evening
""")
