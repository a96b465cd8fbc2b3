"""What the usual names of columns, and the usual shapes of ids, say about a table."""

import re
from collections.abc import Sequence
from functools import lru_cache

_SAMPLE = (
    "sample|subject|patient|participant|individual|specimen|donor|animal|mouse|cell|barcode|iid|"
    "run|library|respondent|plot|station"
)
_FEATURE = (
    "gene|feature|otu|asv|zotu|taxon|taxa|taxonomy|clade|probe|probeset|protein|proteingroup|"
    "peptide|metabolite|compound|lipid|transcript|tx|target|symbol|genesymbol|hugosymbol|mirna|"
    "ensgene|ensembl|ensemblgene|entrez|entrezgene|uniprot|idref|snp|rs|variant|marker|cpg|peak|"
    "pathway|genefamily|ko|variable|tracking|representativesequence|orf|locustag|sgrna|"
    "wavelength(nm)?|lambdanm|(wavenumber|ramanshift)(cm1|1cm)?|chemicalshift(ppm)?|ppm"
)
_EXACT_NAMES = {"nm": "wavelength", "cm-1": "wavenumber"}
"""Here the case matters: NM and CM1 are samples."""
_IDS_SAMPLED = 15
_PUNCTUATION = re.compile(r"[\W_]")
_ENDING = "(s|ids?|names?|no|number|code|accession|identifier)?"

NAMES_SAMPLES = re.compile(f"({_SAMPLE}){_ENDING}")
NAMES_FEATURES = re.compile(f"({_FEATURE}){_ENDING}")
NAMES_IDS = re.compile(f"({_SAMPLE}|{_FEATURE}|site|row)?{_ENDING}(?<!^s)|rn|accession")
NAMES_UNITS = re.compile(
    f"(subject|patient|participant|individual|donor|animal|mouse|plot|station|site){_ENDING}"
)
"""These can be sampled more than once."""
ENDS_IN_ID = re.compile(r"(?i:[\s._-]id)$|[a-z]I[Dd]$")
ENDS_IN_NUMBER = re.compile(r"(?i:[\s._-](no|nr)\.?|\s#)$|[a-z]N[or]$")
"""'Tree no.' heads ids, but 'Seed no.' is a count."""
ENDS_IN_REPLICATE = re.compile(r"[\W_](r|rep)?[\W_]?\d+$", re.IGNORECASE)
NAMES_COUNTER = re.compile(r"idx|index|row(id|no|number)?|no|nr|unnamed0\d?|indexlevel0|")
NAMES_TAXA = re.compile("genus|genera|phylum")
"""These head features only where they head the ids. Elsewhere they are groups of samples."""
ABOUT_FEATURES = re.compile(
    r"(gene|transcript|tx|cds|effective|eff|exon|sequence|chrom)(length|len|start|end|size)(bp)?"
    r"|(length|len|(start|end|stop)(?=bp|pos))(bp|pos|position)?"
    r"|chr|chrom|chromosome(name)?|seqnames?|position|strand|.*gc(content|percent)|confidence"
    r"|(row|average|avg|med|mean)?(mz|retentiontime|retentionindex|rt(?=.)|(?<=.)rt)"
    r"(min|max|med|s|sec)?"
    r"|npeaks|charge|(exact|neutral|monoisotopic|calc)(mass|mw)|molecularweight|(molweight|mw)kda"
    r"|calcpi|(n|no|num|numberof)?(unique|razor|proteotypic)?(peptides|psms|sequences|aas)"
    r"|(sequence)?coverage|transcriptcount|copies"
    r"|(ncbi|clade)?(tax|taxon|taxonomy)id|entrez(gene)?(id)?|(gene|row|alignment|feature)id"
    r"|pubchem(c?id)?|gweight|basemean|lfcse|logcpm|aveexpr|(log2?)?foldchange|log2?fc"
    r"|(adj)?p(val|value|adj)|qval(ue)?|fdr"
)
"""Numbers that describe a feature. With samples in rows, a length or a mass is a measurement."""
ABOUT_ROWS = re.compile("(mean|average|median|total(?=.))(reads|counts?|abundance)?|stdev|variance")
"""Summaries of each row. They are no samples, but say nothing of where the samples are."""
STATISTIC = re.compile(
    r"(^|[\W_])(mean|avg|average|stdev|log2?[\W_]?(fc|fold[\W_]?change)|fold[\W_]?change|padj|fdr"
    r"|[pq][\W_]?val(ue)?)($|[\W_])",
    re.IGNORECASE,
)
"""A word in the name of a group's summary, or of a comparison: 'WT_mean', 'KO vs WT padj'."""
PERHAPS_ABOUT_FEATURES = re.compile(
    "rt|start|end|stop|width|size|pos|score|mass|mw|gc|cm|stat|st?d"
)
"""A sample can have such a name too: RT is also room temperature."""
ABOUT_CELLS = re.compile(r"detection\W?p.?val|abs_call|bead_stde|avg_nbeads", re.IGNORECASE)
"""What a microarray's software puts beside each sample's column."""
CONTROL = re.compile("blank|neg|pos|mock|control|ctrl|ntc|qc|pool|water|input|ref", re.IGNORECASE)
UNASSIGNED = re.compile("other|un(assigned|classified|known|identified|mapped)", re.IGNORECASE)
ONLY_ABOUT_FEATURES = re.compile(
    r"chr|chrom|strand|(row)?(mz|retentiontime)(min)?|taxonomy(id|lvl)?|consensuslineage|phylum|"
    r"gene(name|symbol)s?|symbol|(effective|gene)length|"
    r"(unique)?peptides|psms|basemean|log2foldchange|logfc"
)
ABOUT_SAMPLES = re.compile(
    rf"(batch|class|group|label|qc|replicate|rep|plate|lane|block|condition|treatment|sex|gender|"
    rf"genotype|cultivar|tissue|diagnosis|phenotype|cohort|category|date|"
    rf"site|transect|quadrat|tank|cluster|cage|(injection|run)?order|injection|timepoint|year|target|{_SAMPLE})"
    r"(id|no|number|code)?"
)
PERHAPS_ABOUT_SAMPLES = re.compile("diet|disease|strain|status|outcome|response")
"""These are groups where they hold text, and may be ratings where they hold numbers."""
NAMES_KINDS = re.compile("type|kind|species|variety")
ABOUT_DESIGN = re.compile("(time|dose)(h|min|days?|mg|mgkg|um)?|hours?|days?|weeks?|months?|visit")
"""These describe a sample where a few values recur, and may be measurements otherwise."""
ABOUT_SUBJECTS = re.compile(
    "age(years?)?|bmi|(body)?weight|height|education|dose|time|visit|days?|week|month|ph|rin|"
    "temperature|latitude|longitude|librarysize"
)
"""Numbers that describe a sample, in a table that is `WIDE` or has numbered features."""
WIDE = 50
NAMES_GROUPS = re.compile(r"batch|class|group|label|condition|treatment|sex|gender|eweight")

FEATURE_ID = re.compile(
    r"ens[a-z]*[gtp]\d{6}|(z?otu|asv|sv|gene|feature|feat|probe|protein|taxon|snp|var)[\W_]?\w?\d"
    r"|[acgtn]{40}|[0-9a-f]{32}$|[kdpcofgs]__|\w+_at$|ilmn_\d|a_\d+_p\d|cg\d{8}|rs\d+$|k\d{5}$"
    r"|[nx][mrp]_\d|loc\d{5}|fbgn\d|wbgene\d|at[1-5]g\d{5}|hmdb\d|[a-z]{3}-(mir|let)-|uniref\d",
    re.IGNORECASE,
)
SAMPLE_ID = re.compile(
    r"gsm\d|[sed]r[rsx]\d{5}|sam[ned]a?\d|tcga[-.]|gtex[-.]|(sample|patient|subject|cell)[\W_]?\d"
    r"|[acgt]{12,18}([-._]\d+)?$|.*\.(bam|cel|fastq|fq|raw|mzml)(\.gz)?$",
    re.IGNORECASE,
)
COMMON_GENES = frozenset({"ACTB", "GAPDH", "TP53", "A1BG", "B2M", "Actb", "Gapdh", "B2m", "Xkr4"})


def says(pattern: re.Pattern[str], name: str) -> bool:
    """Whether a column's name fits, whatever its case, spaces and punctuation."""
    return len(name) < 60 and pattern.fullmatch(_bare(name)) is not None


@lru_cache(maxsize=256)  # one name is held against many patterns
def _bare(name: str) -> str:
    return _EXACT_NAMES.get(name) or _PUNCTUATION.sub("", name.lower())


def mostly(pattern: re.Pattern[str], ids: Sequence[str]) -> bool:
    some = ids[:: len(ids) // _IDS_SAMPLED + 1]
    return 2 * sum(pattern.match(name, 0, 100) is not None for name in some) > len(some)


def has_digit(name: str) -> bool:
    return any(map(str.isdigit, name))


def stem(name: str) -> str:
    """What numbered names have in common: 'OTU_' of 'OTU_12'."""
    return re.split(r"\d", name, maxsplit=1)[0]
